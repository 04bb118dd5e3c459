"""Full-screen presenting, with every identifier hidden."""
