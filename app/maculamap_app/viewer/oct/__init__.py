"""A real OCT map beside the estimate. Nothing here is imported until a photo has one."""
