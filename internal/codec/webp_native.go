//go:build linux && !nogpu

package codec

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// fastestWebP loads libwebp, where it is installed, when the first WebP file is decoded.
// The tag nogpu leaves this out along with all else that loads a library, to give a static binary.
var fastestWebP = sync.OnceValue(func() webpDecoder {
	if decoder, err := loadLibwebp(); err == nil {
		return decoder
	}
	return decodeWebPInGo
})

// HasLibwebp reports whether lossy WebP is decoded by the system's library.
func HasLibwebp() bool {
	_, err := loadLibwebp()
	return err == nil
}

func loadLibwebp() (webpDecoder, error) {
	library, err := purego.Dlopen("libwebp.so.7", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	decodeRGBInto, err := purego.Dlsym(library, "WebPDecodeRGBInto")
	if err != nil {
		return nil, err
	}
	return func(rgb []byte, stride int, bitstream []byte, _ bool) error {
		written, _, _ := purego.SyscallN(decodeRGBInto,
			uintptr(unsafe.Pointer(&bitstream[0])), uintptr(len(bitstream)),
			uintptr(unsafe.Pointer(&rgb[0])), uintptr(len(rgb)), uintptr(stride))
		if written == 0 {
			return errors.New("its frame cannot be decoded")
		}
		return nil
	}, nil
}
