// What the page shows is a function of its address, so Back, reload and a sent link all work.

const followers = [];
const address = () => new URLSearchParams(location.hash.slice(1));

function onAddress(follow) {
  followers.push(follow);
  follow(address());
}

const followAddress = () => followers.forEach(follow => follow(address()));

// `at` is the id of a place to scroll to. A value of null removes its entry.
function go(changes, { replace = false } = {}) {
  const next = new URLSearchParams([...address()].filter(([, value]) => value));
  for (const [key, value] of Object.entries({ at: null, ...changes })) {
    if (value === null) next.delete(key);
    else next.set(key, value);
  }
  if (`${next}` !== `${address()}`) history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  followAddress();
  scrollToAddress();
}

function scrollToAddress() {
  const place = document.getElementById(address().get("at") ?? location.hash.slice(1));
  if (place?.matches("details")) place.open = true;
  place?.scrollIntoView();
}

const linkTo = (text, changes) => element("a", { href: `#${new URLSearchParams(changes)}` }, text);

// A link within the page changes only the entries that it names.
document.addEventListener("click", event => {
  const target = event.target.closest("a[href^='#']")?.getAttribute("href").slice(1);
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(target.includes("=") ? Object.fromEntries(new URLSearchParams(target)) : { at: target });
});
addEventListener("hashchange", followAddress);

// The functions that fill the sections with a script of their own, by name.
const views = {};
