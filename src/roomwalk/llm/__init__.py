"""One chat interface, with a back end for servers and one for models in this process."""
