//go:build !linux

package spool

func (Mapping) release() {}
