package files

import (
	"io"
	"os"
	"syscall"

	"github.com/stoker-ml/stoker/internal/audio"
)

// Duration is the number of seconds in a local audio file, if its first bytes tell that.
func (x *Index) Duration(i int) (seconds float64, known bool) {
	if x.Remote() {
		return 0, false
	}
	file, err := os.OpenFile(x.Path(i), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would block
	if err != nil {
		return 0, false
	}
	defer file.Close()
	var head [audio.HeadSize]byte
	count, _ := file.ReadAt(head[:], 0) // a file that cannot be read tells nothing
	size, _ := file.Seek(0, io.SeekEnd)
	return audio.Duration(head[:count], size)
}
