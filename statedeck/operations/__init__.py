"""What pages, the API and the command line all do, beyond running a workflow. Each is written once."""
