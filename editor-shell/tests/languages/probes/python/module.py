import json
import os
import random
import socket
import time

from mortise import read_text
from mortise_api import exports
from mortise_api.exports.importer import Asset
from mortise_api.imports import files

TRIES = {
    "print": print,
    "clock": lambda text: int(time.time()),
    "random": lambda text: random.random(),
    "entropy": lambda text: len(set(os.urandom(100_000))),
    "sleep": lambda text: time.sleep(3600),
    "environment": lambda text: len(os.environ),
    "open": lambda text: open(text).read(),
    "socket": lambda text: socket.socket().fileno(),
    "refused": lambda text: files.list("absent"),
    "mistake": lambda text: {}[text],
    "recurse": lambda text: [TRIES["recurse"](text)],
}


class Importer(exports.Importer):
    def import_(self, path, bytes, data):
        if path == "wrong-type":
            return "no asset"
        return Asset("answer", "{}", json.dumps(TRIES[path](read_text(bytes))), [])
