"""Read a real OCT thickness map, in any of the forms in which devices export one."""
