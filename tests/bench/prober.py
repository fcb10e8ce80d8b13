"""Times the hub's replies from a process of its own. For each line of stdin, it prints the longest since."""

import select
import socket
import sys
import time

INTERVAL = 0.005


def main(path):
    with socket.socket(socket.AF_UNIX) as hub:
        hub.connect(path)
        hub.sendall(b"sayso/1 control\n")
        longest = 0.0
        while True:
            sent = time.perf_counter()
            hub.sendall(b'{"op": "ping"}\n')
            assert hub.recv(1024)
            longest = max(longest, time.perf_counter() - sent)
            if select.select([sys.stdin], [], [], INTERVAL)[0]:
                if not sys.stdin.readline():
                    return
                print(longest * 1000, flush=True)
                longest = 0.0


if __name__ == "__main__":
    main(sys.argv[1])
