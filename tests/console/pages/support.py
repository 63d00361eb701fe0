"""The console as a browser without script uses it: cookies, links and forms."""

from contextlib import asynccontextmanager
from urllib.parse import urlencode

from bs4 import BeautifulSoup

from tests.console.support import ANALYSTS, serve


class Page:
    def __init__(self, response, html):
        self.response, self.status, self.html = response, response.status, html
        self.path = response.url.raw_path_qs
        soup = BeautifulSoup(html, "html.parser")
        self.all, self.one = soup.select, soup.select_one

    def text(self, selector="main"):
        return " ".join(self.one(selector).get_text().split())

    def texts(self, selector):
        return [" ".join(found.get_text().split()) for found in self.all(selector)]


class Console:
    def __init__(self, client):
        self.client = client
        self.url = str(client.make_url("")).rstrip("/")

    async def get(self, path, **options):
        response = await self.client.get(path, **options)
        return Page(response, await response.text())

    async def post(self, path, fields=(), headers=None, **options):
        headers = {"Content-Type": "application/x-www-form-urlencoded"} | (headers or {})
        body = urlencode(fields, doseq=True)
        response = await self.client.post(path, data=body, headers=headers, **options)
        return Page(response, await response.text())

    async def press(self, page, selector, headers=None, **typed):
        """Sends the form of that button, as the page has it."""
        button = page.one(selector)
        form = page.one(f"#{button['form']}") if button.get("form") else button.find_parent("form")
        fields = {one["name"]: one["value"] for one in form.select("input[type=hidden]")}
        if button.get("name"):
            fields[button["name"]] = button["value"]
        return await self.post(button.get("formaction", form["action"]), fields | typed, headers)


@asynccontextmanager
async def open_console(review, name=None, **options):
    async with serve(review, **{"analysts": ANALYSTS} | options) as client:
        console = Console(client)
        if name:
            assert (await console.post("/sign-in", {"token": ANALYSTS[name]})).status == 200
        yield console
