package preview_test

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tphakala/go-wav/pcm"

	"github.com/stoker-ml/stoker/engine"
)

// Where the first tile's picture lies on a sheet, and where it begins if it has a note.
const (
	left, top, side = 6, 6, 224
	belowNote       = top + 15
)

func sheetOf(t *testing.T, folder, text string) (*image.RGBA, error) {
	t.Helper()
	path := filepath.Join(folder, "pipeline.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	pipeline, err := engine.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := pipeline.Preview(t.Context(), 2)
	picture, _ := sheet.(*image.RGBA)
	return picture, err
}

// soundSheet draws a clip that is silent for its first half and then holds a tone at a quarter of the highest frequency.
// A longer clip follows, so that a batch pads the first.
func soundSheet(t *testing.T, steps string) *image.RGBA {
	t.Helper()
	folder := t.TempDir()
	for name, length := range map[string]int{"a.wav": 8000, "b.wav": 20000} {
		samples := make([]byte, 2*length)
		for i := length / 2; i < length; i++ {
			binary.LittleEndian.PutUint16(samples[2*i:], uint16(int16(8000*math.Sin(float64(i)*math.Pi/4))))
		}
		var file strings.Builder
		if err := pcm.EncodeInterleaved(&file, pcm.Config{SampleRate: 8000, BitDepth: 16, Channels: 1}, samples); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), []byte(file.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	sheet, err := sheetOf(t, folder, "source: {op: audio_folder, root: .}\noutputs: [audio]\ngraph: [{op: decode_audio}, "+steps+"]")
	if err != nil {
		t.Fatal(err)
	}
	return sheet
}

// brightRows lists the rows of a column of the first tile whose green is above a level, as shares of the way up.
func brightRows(sheet *image.RGBA, x int, green uint8) (shares []float64) {
	for y := belowNote; y < top+side; y++ {
		if sheet.RGBAAt(left+x, y).G > green {
			shares = append(shares, float64(top+side-y)/(top+side-belowNote))
		}
	}
	return shares
}

func TestWaveformFillsItsTileWithoutPadding(t *testing.T) {
	sheet := soundSheet(t, "{op: pad_batch, multiple: 3000}")
	if silent, loud := len(brightRows(sheet, side/2-2, 128)), len(brightRows(sheet, side-1, 128)); silent != 1 || loud < 200 {
		t.Errorf("silence is %d pixels high, and the tone %d", silent, loud)
	}
}

func TestSpectrogramHasLowFrequenciesAtTheBottom(t *testing.T) {
	for _, steps := range []string{
		"{op: spectrogram}",
		"{op: spectrogram}, {op: to_decibels, top_db: 80}",
		"{op: resample, sample_rate: 8000}, {op: spectrogram}, {op: to_decibels, top_db: 80}, {op: pad_batch, multiple: 256}",
	} {
		sheet := soundSheet(t, steps)
		if lit := brightRows(sheet, side/4, 10); lit != nil {
			t.Errorf("%s: silence is lit at %v", steps, lit)
		}
		if tone := brightRows(sheet, side*7/8, 230); len(tone) == 0 || tone[0] > 0.27 || tone[len(tone)-1] < 0.23 {
			t.Errorf("%s: the tone is at %v of the height, want 0.25", steps, tone)
		}
		if onset := brightRows(sheet, side/2, 30); len(onset) < 50 {
			t.Errorf("%s: the onset's faint spread lights only %d rows", steps, len(onset))
		}
	}
}

func arraySheet(t *testing.T, shape string, numbers []int16) (*image.RGBA, error) {
	t.Helper()
	folder := t.TempDir()
	header := fmt.Sprintf("%-117s\n", "{'descr': '<i2', 'fortran_order': False, 'shape': ("+shape+",)}")
	file, _ := binary.Append([]byte("\x93NUMPY\x01\x00\x76\x00"+header), binary.LittleEndian, numbers)
	if err := os.WriteFile(filepath.Join(folder, "a.npy"), file, 0o666); err != nil {
		t.Fatal(err)
	}
	return sheetOf(t, folder, "source: {op: numpy, root: ., fields: {data: {dtype: int16, shape: ["+shape+"]}}}\noutputs: [data]")
}

func TestVolumeShowsItsMiddleSlice(t *testing.T) {
	volume := make([]int16, 8*5*8)
	for y := range 8 {
		volume[(y*5+2)*8+y] = -300
	}
	sheet, err := arraySheet(t, "8, 5, 8", volume)
	if err != nil {
		t.Fatal(err)
	}
	const scale = (top + side - belowNote) / 8
	for i := range 64 {
		y, x := i/8, i%8
		if got := sheet.RGBAAt(left+x*scale, belowNote+y*scale).R; (got == 0) != (x == y) || got%255 != 0 {
			t.Errorf("row %d, column %d is drawn as %d", y, x, got)
		}
	}
}

func TestNothingToDraw(t *testing.T) {
	_, err := arraySheet(t, "4", make([]int16, 4))
	if engine.ReasonOf(err) != engine.InvalidPipeline || !strings.Contains(err.Error(), "no output that can be drawn") {
		t.Errorf("got %v", err)
	}
}
