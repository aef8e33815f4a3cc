"""The stages of a job, shared by the nodes and the command line."""
