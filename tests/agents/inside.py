"""inside.py FD PORT COMMAND…: runs in a new network namespace, hands a listening socket out, and becomes the command.

The model can so stay in the test's own process, while the agent reaches nothing but loopback.
"""

import fcntl
import os
import socket
import struct
import sys

SET_INTERFACE_FLAGS, UP = 0x8914, 1

if __name__ == "__main__":
    if os.readlink("/proc/self/ns/net") == os.environ.pop("OUTER_NETWORK"):
        sys.exit("This is not a network namespace of its own.")
    with socket.socket(fileno=int(sys.argv[1])) as channel, socket.socket() as listening:
        fcntl.ioctl(listening, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
        listening.bind(("127.0.0.1", int(sys.argv[2])))
        listening.listen(128)
        socket.send_fds(channel, [b"."], [listening.fileno()])
    os.execv(sys.argv[3], sys.argv[3:])
