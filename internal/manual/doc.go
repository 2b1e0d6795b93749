// Package manual tests the README and the pages under docs/: their links, and every fenced block by its language.
//
//	yaml     passes the pipeline checker, with a source, a decoder and outputs added where it has none.
//	         If its first line is "# NAME.yaml", the page's commands can use that file.
//	sh       runs, in the page's order, in a folder laid out like the checkout. make only prints what it would do.
//	console  is a "$ command" and all that it prints.
//	go       compiles inside a function, with the names in testdata/*.go.txt. A whole program also runs.
//	python   runs, with the names in testdata/run.py.
//	json     parses.
//	text     is no example.
//
// A block that cannot run says why after its language, where readers do not see it: ```sh untested: needs Slurm
package manual
