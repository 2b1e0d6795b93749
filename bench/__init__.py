"""Times Stoker beside other data loaders. Run it with `make bench DATA=dir`."""
