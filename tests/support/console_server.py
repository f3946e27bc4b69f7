"""A console server like CML's, in front of a simulated lab.

Its words follow public unicon logs of CML 2 sessions, and virlutils' issue 135 for a console that is not found.
Each console is one Telnet connection to a simulated device. As a serial line does, it outlives those who attach
to it, shows each of them everything, and says nothing until a key is pressed.
"""

import contextlib
import re
import socket
import threading

import paramiko
from harness import ssh_device

USERNAME, PASSWORD = "operator", "console-Server-pw"
PROMPT = "consoles> "
BANNER = '\n****\nCML2 Console Server\n****\n\ntab completion works\nlist available nodes with "list"\n\n'
NEGOTIATION = re.compile(rb"\xff[\xfb-\xfe].", re.DOTALL)


def background(work, *arguments):
    def run():
        with contextlib.suppress(OSError, EOFError, paramiko.SSHException):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


class Line:
    def __init__(self, port):
        self.port, self.device, self.attached, self.attachments, self.shown = port, None, [], 0, b""

    def press(self, keys):
        if self.device:
            self.device.sendall(keys)
        elif b"\r" in keys or b"\n" in keys:
            self.device = socket.create_connection(("127.0.0.1", self.port))
            background(self.listen)

    def listen(self):
        while data := self.device.recv(65536):
            self.show(NEGOTIATION.sub(b"", data))
        self.device = None
        self.show(b"\r\n\r\nPress RETURN to get started.\r\n\r\n")

    def show(self, data):
        self.shown += data
        for channel in list(self.attached):
            with contextlib.suppress(OSError, EOFError):
                channel.sendall(data)


class ConsoleServer(paramiko.ServerInterface):
    """`typed` has the lines that reached its own prompt, and the commands of any channel without a terminal."""

    def __init__(self, lab):
        self.lab, self.typed, self.transports = lab, [], []
        self.lines = {name: Line(lab.state(name)["telnet_port"]) for name in lab.devices()}
        self.key = paramiko.ECDSAKey.generate()
        self.listener = socket.create_server(("127.0.0.1", 0))
        background(self.accept)

    def devices(self):
        """Entries as CML exports them."""
        entries = {"terminal_server": ssh_device("linux", self.listener.getsockname()[1], USERNAME, PASSWORD)}
        for name, entry in self.lab.devices().items():
            console = {"command": f"open /Lab at 22:21/{name}/0", "protocol": "telnet", "proxy": "terminal_server"}
            entries[name] = entry | {"connections": {"defaults": {"class": "unicon.Unicon"}, "a": console}}
        return entries

    def stop(self):
        self.listener.close()
        for transport in self.transports:
            transport.close()

    def accept(self):
        while True:
            connection = self.listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.transports.append(paramiko.Transport(connection))
            self.transports[-1].add_server_key(self.key)
            self.transports[-1].start_server(threading.Event(), self)

    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if (username, password) == (USERNAME, PASSWORD) else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, number):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_pty_request(self, *_):
        return True

    def check_channel_exec_request(self, channel, command):
        self.typed.append(command.decode())
        return False

    def check_channel_shell_request(self, channel):
        threading.Timer(0.02, background, [self.serve, channel]).start()
        return True

    def serve(self, channel):
        def say(text):
            channel.sendall(text.replace("\n", "\r\n"))

        say(BANNER + PROMPT)
        typed = ""
        while key := channel.recv(1).decode():
            if key not in "\r\n":
                typed = "" if key == "\x15" else typed + key
                say(key.strip("\x15"))
                continue
            self.typed.append(typed)
            path, typed = typed.removeprefix("open "), ""
            name = path.split("/")[-2] if path.count("/") == 3 else None
            if name in self.lines:
                say(f"\nConnecting to console for {name}\nConnected to CML terminalserver.\n")
                say("Escape character is '^]'.\n")
                return self.attach(channel, self.lines[name])
            say((f'\nconsole "{path}" not found!\n' if path else "\n") + PROMPT)

    @staticmethod
    def attach(channel, line):
        line.attached.append(channel)
        line.attachments += 1
        try:
            while keys := channel.recv(65536):
                line.press(keys)
        finally:
            line.attached.remove(channel)
