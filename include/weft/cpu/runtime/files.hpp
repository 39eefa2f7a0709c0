#pragma once

// Every call on files that depends on the operating system. After a failure, `errno` says why.
//
//   open_to_read(path)              a binary stream, or null, as the next four also give
//   open_to_overwrite(path)         a stream to the existing file, which is not truncated
//   open_descriptor(number)         a stream to a descriptor that is open, at its present offset
//   create_to_write(path)           a stream to a new file, which can be read too
//   create_unnamed(directory)       a stream to a file that vanishes unless it is given a name
//   give_name(file, path)           links an unnamed file at a path, which must be free
//   may_write(path)                 whether this process may write there
//   copy_access(path, file)         copies the owner, permissions and ACL, or gives false
//   flush_to_disk(file)             returns when the contents would survive a power cut
//   seek(file, offset)              moves to a 64-bit offset from the start
//   read_at(file, to, bytes, at)    the bytes read, 0 at the end, or -1; threads may share a file
//   reserve_file(file, bytes)       a hint of the final size, which makes writing quicker
//   map_file(file, bytes, error)    read-only memory, which lasts until its last owner has gone

#if defined(_WIN32)
#include "weft/cpu/runtime/platform/windows_files.hpp"
#else
#include "weft/cpu/runtime/platform/posix_files.hpp"
#endif
