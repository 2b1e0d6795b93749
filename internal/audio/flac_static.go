//go:build !linux || nogpu

package audio

func nativeFLAC() flacDecoder { return nil }
