//go:build !amd64

package jpeg

var useAVX2 = false
