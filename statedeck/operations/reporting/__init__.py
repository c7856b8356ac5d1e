"""Records and errors, in the form in which they leave the server."""
