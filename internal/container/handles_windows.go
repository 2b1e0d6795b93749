package container

// openFileLimit is the most handles that Windows gives a process.
func openFileLimit() uint64 { return 1 << 24 }
