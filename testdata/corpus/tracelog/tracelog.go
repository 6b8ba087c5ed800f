package tracelog

import (
	"hash/crc32"
	"log"
)

type slowDisk struct{ sum uint32 }

func (d *slowDisk) Write(p []byte) (int, error) {
	for range 40 {
		d.sum = crc32.Update(d.sum, crc32.IEEETable, p)
	}
	return len(p), nil
}

var logger = log.New(new(slowDisk), "api ", 0)

func Handle(path string) int {
	logger.Print(path)
	return len(path)
}
