//go:build !amd64 || purego

package jsonwalk

func stringEnd(text string, start int) (end int, escaped bool) { return portableStringEnd(text, start) }

func containerEnd(text string, inside int, opener byte) int {
	return portableContainerEnd(text, inside, opener)
}
