"""The statistics that evaluation, reader studies and the OCT page share."""
