//go:build !amd64 || purego

package jsonwalk

func specials(block *[blockSize]byte) uint64 { return portableSpecials(block) }

func endOf(text string, inside int, opener byte) int { return portableEnd(text, inside, opener) }
