package folders

import (
	"slices"

	"golang.org/x/sys/unix"
)

func isRemote(dir string) bool {
	const lustre, gpfs = 0x0bd00bd0, 0x47504653
	remote := []uint32{unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.CEPH_SUPER_MAGIC, lustre, gpfs}
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && slices.Contains(remote, uint32(disk.Type))
}
