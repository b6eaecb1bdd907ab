//go:build !amd64 || purego

package jsonwalk

func containerEnd(text string, start int) int { return portableContainerEnd(text, start) }
