//go:build unix

package bus

import "golang.org/x/sys/unix"

// diskSpace returns the bytes that this user may still write to a folder's disk, and the disk's size.
func diskSpace(dir string) (free, size int64, err error) {
	var disk unix.Statfs_t
	err = unix.Statfs(dir, &disk)
	block := int64(disk.Bsize) //nolint:unconvert // Its type differs between systems.
	return int64(disk.Bavail) * block, int64(disk.Blocks) * block, err
}
