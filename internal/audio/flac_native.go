//go:build linux && !nogpu

package audio

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// nativeFLAC loads libFLAC, where it is installed, when the first FLAC file is decoded.
// The tag nogpu leaves this out along with all else that loads a library, to give a static binary.
var nativeFLAC = sync.OnceValue(func() flacDecoder {
	for _, name := range []string{"libFLAC.so.14", "libFLAC.so.12", "libFLAC.so.8"} { // releases 1.5, 1.4 and 1.3
		if library, err := loadLibFLAC(name); err == nil {
			return library.decode
		}
	}
	return nil
})

// libFLAC holds the addresses of C functions.
type libFLAC struct {
	fmemopen                                                 uintptr
	create, init, readMetadata, readFrame, position, destroy uintptr
	onFrame, onError                                         uintptr
}

func loadLibFLAC(name string) (*libFLAC, error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	var l libFLAC
	for symbol, address := range map[string]*uintptr{
		"fmemopen":                       &l.fmemopen,
		"FLAC__stream_decoder_new":       &l.create,
		"FLAC__stream_decoder_init_FILE": &l.init,
		"FLAC__stream_decoder_process_until_end_of_metadata": &l.readMetadata,
		"FLAC__stream_decoder_process_single":                &l.readFrame,
		"FLAC__stream_decoder_get_decode_position":           &l.position,
		"FLAC__stream_decoder_delete":                        &l.destroy,
	} {
		if *address, err = purego.Dlsym(library, symbol); err != nil {
			return nil, err
		}
	}
	l.onFrame = purego.NewCallback(func(_ uintptr, frame *nativeFrame, channels *[8]*int32, run *nativeRun) uintptr {
		run.add(frame, channels)
		return 0
	})
	l.onError = purego.NewCallback(func(_ uintptr, _ uint32, run *nativeRun) { run.err = errDeclined })
	return &l, nil
}

// nativeFrame is the start of a FLAC__Frame.
type nativeFrame struct {
	length, _, channels, _, bits uint32
}

// nativeRun is what the callbacks share while one file is decoded.
type nativeRun struct {
	clip     *clip
	bits     int
	frames   int
	position uint64
	err      error
}

func (r *nativeRun) add(frame *nativeFrame, channels *[8]*int32) {
	if r.frames++; r.err != nil {
		return
	}
	if int(frame.channels) != r.clip.channels || int(frame.bits) != r.bits {
		r.err = errDeclined
		return
	}
	r.err = r.clip.add(int(frame.length), func(channel int, samples []float32) {
		kernels.fromInt32(samples, unsafe.Slice(channels[channel], frame.length), scale(r.bits))
	})
}

var readOnly = [...]byte{'r', 0}

func (l *libFLAC) decode(file flacFile, c *clip) error {
	run := &nativeRun{clip: c, bits: file.bits}
	var pins runtime.Pinner
	pins.Pin(run)
	pins.Pin(&file.data[0])
	defer pins.Unpin()

	decoder, _, _ := purego.SyscallN(l.create)
	if decoder == 0 {
		return errDeclined
	}
	defer purego.SyscallN(l.destroy, decoder) // which closes the stream
	// A C stream over the file's memory spares a callback for each read.
	stream, _, _ := purego.SyscallN(l.fmemopen, uintptr(unsafe.Pointer(&file.data[0])), uintptr(len(file.data)), uintptr(unsafe.Pointer(&readOnly)))
	if stream == 0 {
		return errDeclined
	}
	status, _, _ := purego.SyscallN(l.init, decoder, stream, l.onFrame, 0, l.onError, uintptr(unsafe.Pointer(run)))
	if int32(status) != 0 {
		return errDeclined
	}
	purego.SyscallN(l.readMetadata, decoder)
	for frames := 1; run.err == nil && !c.complete() && run.position != uint64(len(file.data)); frames++ {
		// None comes if the file is cut short, and several if libFLAC puts silence in place of missing ones.
		if purego.SyscallN(l.readFrame, decoder); run.frames != frames {
			return errDeclined
		}
		if file.length == unknownLength {
			purego.SyscallN(l.position, decoder, uintptr(unsafe.Pointer(&run.position)))
		}
	}
	return run.err
}
