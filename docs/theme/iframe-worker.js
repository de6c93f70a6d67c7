// A page that is opened from a file may start no worker, so there the search runs in the page.
// Under this file's name, the theme fetches no stand-in of its own from another host.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(address) {
      super();
      window.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
      const script = Object.assign(document.createElement("script"), { src: address });
      this.loaded = new Promise((done) => script.addEventListener("load", done));
      document.head.append(script);
    }

    postMessage(data) {
      this.loaded.then(() => window.dispatchEvent(new MessageEvent("message", { data })));
    }
  };
}
