//go:build !linux || nogpu

package codec

func fastestWebP() webpDecoder { return decodeWebPInGo }
