//go:build !linux || nogpu

package codec

func fastestWebP() webpDecoder { return decodeWebPInGo }

// HasLibwebp reports whether lossy WebP is decoded by the system's library.
func HasLibwebp() bool { return false }
