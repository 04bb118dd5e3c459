"""The full-screen slide show and its playlists, with every identifier hidden."""
