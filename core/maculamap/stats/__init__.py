"""The statistics that training, evaluation, reader studies and the OCT page share."""
