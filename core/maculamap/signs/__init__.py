"""What a macula's photo shows: signs of disease, where they lie, and the lesions."""
