#pragma once

// Every call on files that depends on the operating system. After a failure, `errno` says why.
//
//   open_to_read(path)              a binary stream, or null
//   open_to_overwrite(path)         likewise, of what is at the path, which is not shortened
//   open_descriptor(number)         likewise, of one that the process has open, where it stands
//   create_to_write(path)           likewise, of a file that must not exist yet; it can be read too
//   create_unnamed(directory)       likewise, of a file that vanishes unless it is given a name
//   give_name(file, path)           that name, which must be free
//   may_write(path)                 whether this process may
//   copy_access(path, file)         the owner, permissions and ACL; false if it may not give them
//   flush_to_disk(file)             returns when the contents would survive a power cut
//   seek(file, offset)              from the start, with 64 bits
//   read_at(file, to, bytes, at)    how many it read, 0 at the end, or -1; threads may share a file
//   reserve_file(file, bytes)       a hint that makes writing quicker
//   map_file(file, bytes, error)    read-only memory, which lasts until its last owner has gone

#if defined(_WIN32)
#include "weft/cpu/runtime/platform/windows_files.hpp"
#else
#include "weft/cpu/runtime/platform/posix_files.hpp"
#endif
