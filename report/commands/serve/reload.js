// Added to pages by `serve` only: says what the build is doing and what the last edit has changed,
// and reloads when a build is done.
async function follow(address, built) {
  const isChinese = (document.documentElement.lang || navigator.language).startsWith("zh");
  const words = isChinese
    ? { building: "正在生成：", noPage: "报告中目前没有这一页。", front: "返回首页",
        last: "最近一次生成", warned: "（有警告）", sections: "有变动的章节：", former: "（修改前）",
        gone: "预览服务已停止，本页不再随修改更新。请重新运行 serve。" }
    : { building: "Building: ", noPage: "The report has no such page now. ", front: "Go to its first page.",
        last: "The last build", warned: ", with warnings", sections: "Changed: ", former: ", before the edit",
        gone: "The preview’s server has stopped, so this page no longer follows your edits. Run serve again." };
  const STYLE = `
    #build { position: fixed; inset: auto 0 0; z-index: 9999; max-height: 45vh; overflow: auto; color: #fff;
      background: #24303d; font: 13px/1.45 system-ui, sans-serif }
    #build :is(pre, summary, nav) { margin: 0; padding: .4em 1em; border: 0; border-radius: 0; max-width: none; color: inherit }
    #build pre { font: 12px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; background: none }
    #build summary { cursor: pointer; font-weight: 600 }
    #build a { color: #9ecbff; margin-right: 1em }
    #build #build-status { background: #1f4e79 }
    #build #build-warnings { background: #7a5200 }
    #build #build-error { background: #8b1a1a }
    @media print { #build { display: none } }`;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  const box = (id, role, text) => (text ? [element("pre", { id, role }, text)] : []);

  // It stays closed, also after the next edit, once the reader has closed it.
  function summary({ summary, warnings, sections }) {
    const page = location.pathname.endsWith("explore.html") ? "index.html" : "";
    const links = Object.entries(sections).map(([id, title]) => element("a", { href: `${page}#${id}` }, title));
    const ontoggle = ({ target }) => sessionStorage.setItem("mnistreg-summary", target.open);
    return element("details", { open: sessionStorage.getItem("mnistreg-summary") !== "false", ontoggle },
      element("summary", {}, words.last + (warnings ? words.warned : "")),
      ...box("build-warnings", "status", warnings),
      ...box("build-summary", "status", summary),
      ...(links.length ? [element("nav", { id: "build-sections" }, words.sections, ...links)] : []));
  }

  function shown(state) {
    if (!state) return box("build-error", "alert", words.gone);
    if (state.error) return box("build-error", "alert", state.error);
    if (state.doing) return box("build-status", "status", words.building + state.doing);
    return state.summary ? [summary(state)] : [];
  }

  // The explorer shows the successors of the runs in its address, each with the curve that it had before.
  function followRuns({ successors, former }) {
    const isThere = (id) => allRuns.some((run) => run.id === id);
    const latest = (id, seen = []) => (
      isThere(id) || !successors[id] || seen.includes(id) ? id : latest(successors[id], [...seen, id]));
    for (const run of allRuns.filter((run) => run.id in former)) {
      const id = `former/${run.id}`;
      run.former = { ...run, id, file: address + id, name: run.name + words.former, csv: {}, successor: run };
    }
    go({ runs: view.runs.map((id) => latest(id)) }, { isSameEntry: true });
  }

  if ("noPage" in document.body.dataset && !["/", "/index.html"].includes(location.pathname)) {
    document.body.append(words.noPage, element("a", { href: "/" }, words.front));
  }
  const foot = element("aside", { id: "build" });
  document.body.append(element("style", {}, STYLE), foot);
  new ResizeObserver(() => (document.documentElement.style.paddingBottom = `${foot.offsetHeight}px`)).observe(foot);
  for (let last; ; ) {
    const text = await fetch(`${address}state`).then((reply) => reply.text()).catch(() => "null");
    const state = JSON.parse(text);
    if (state && state.built !== built) return location.reload();
    if (text !== last) foot.replaceChildren(...shown(state));
    if (!last && state && document.getElementById("controls")?.dataset.isReady) followRuns(state);
    last = text;
    await new Promise((wake) => setTimeout(wake, state ? 100 : 2000));
  }
}
