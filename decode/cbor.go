package decode

import (
	"encoding/base64"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/x448/float16"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// A transcoder turns the API server's CBOR into JSON in one pass. A library
// would build a map for every object on the way, which is ten times slower.
type transcoder struct {
	in     string
	out    []byte
	failed bool
}

// The major types of CBOR.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
)

// cborBase64 tags bytes that are base64 in JSON. The server writes all other strings as plain bytes.
const cborBase64 = 22

func cborToJSON(value string) (string, bool) {
	t := transcoder{in: value, out: make([]byte, 0, len(value)+len(value)/2)}
	t.value(0)
	return jsonwalk.View(t.out), !t.failed && t.in == ""
}

func (t *transcoder) take(n uint64) (taken string) {
	if t.failed = t.failed || n > uint64(len(t.in)); !t.failed {
		taken, t.in = t.in[:n], t.in[n:]
	}
	return taken
}

// head reads the start of an item: its major type, the size in bytes of its argument, and that argument.
func (t *transcoder) head() (major byte, size, argument uint64) {
	first := t.take(1)
	if t.failed = t.failed || first[0]&31 > 27; t.failed { // the server gives every item a length
		return 0, 0, 0
	}
	if major, argument = first[0]>>5, uint64(first[0]&31); argument >= 24 {
		size, argument = 1<<(argument-24), 0
		for _, b := range jsonwalk.Bytes(t.take(size)) {
			argument = argument<<8 | uint64(b)
		}
	}
	return major, size, argument
}

func (t *transcoder) value(depth int) {
	major, size, argument := t.head()
	switch t.failed = t.failed || depth > tree.MaxDepth; {
	case t.failed:
	case major == cborUnsigned:
		t.out = strconv.AppendUint(t.out, argument, 10)
	case major == cborNegative:
		t.out, t.failed = strconv.AppendInt(t.out, -1-int64(argument), 10), argument > math.MaxInt64
	case major == cborBytes || major == cborText:
		t.out = tree.AppendString(t.out, t.take(argument))
	case major == cborArray || major == cborMap:
		t.container(major == cborMap, argument, depth)
	case major == cborTag && argument == cborBase64 && t.in != "" && t.in[0]>>5 == cborBytes:
		_, _, length := t.head()
		t.out = tree.AppendString(t.out, base64.StdEncoding.EncodeToString(jsonwalk.Bytes(t.take(length))))
	case major == cborTag:
		t.value(depth + 1)
	case size == 0 && 20 <= argument && argument <= 22:
		t.out = append(t.out, []string{"false", "true", "null"}[argument-20]...)
	default:
		t.float(size, argument)
	}
}

func (t *transcoder) container(object bool, length uint64, depth int) {
	brackets := "[]"
	if object {
		brackets = "{}"
	}
	t.out = append(t.out, brackets[0])
	for i := uint64(0); i < length && !t.failed; i++ {
		if i > 0 {
			t.out = append(t.out, ',')
		}
		if object {
			major, _, size := t.head()
			t.out = append(tree.AppendString(t.out, t.take(size)), ':')
			t.failed = t.failed || major != cborBytes && major != cborText
		}
		t.value(depth + 1)
	}
	t.out = append(t.out, brackets[1])
}

func (t *transcoder) float(size, bits uint64) {
	number := math.NaN()
	switch size {
	case 2:
		number = float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		number = float64(math.Float32frombits(uint32(bits)))
	case 8:
		number = math.Float64frombits(bits)
	}
	t.out, t.failed = jsontext.AppendFloat(t.out, number, 64), math.IsNaN(number) || math.IsInf(number, 0)
}
