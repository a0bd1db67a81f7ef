// Added to pages by `serve` only: says what the build is doing, and reloads when it is done.
async function follow(address, built) {
  const isChinese = (document.documentElement.lang || navigator.language).startsWith("zh");
  const words = isChinese
    ? { building: "正在生成：", noPage: "报告中目前没有这一页。", front: "返回首页",
        gone: "预览服务已停止，本页不再随修改更新。请重新运行 serve。" }
    : { building: "Building: ", noPage: "The report has no such page now. ", front: "Go to its first page.",
        gone: "The preview’s server has stopped, so this page no longer follows your edits. Run serve again." };

  function box(id, role, colour) {
    const element = Object.assign(document.createElement("pre"), { id });
    element.setAttribute("role", role);
    element.style.cssText = "position:fixed;inset:auto 0 0;z-index:9999;margin:0;padding:.7em 1em;" +
      "border:0;border-radius:0;max-width:none;max-height:50vh;overflow:auto;white-space:pre-wrap;" +
      `color:#fff;background:${colour}`;
    return (text) => {
      if (element.textContent !== text) element.textContent = text;
      if (!text) element.remove();
      else if (!element.isConnected) document.body.append(element);
    };
  }
  const showDoing = box("build-status", "status", "#1f4e79");
  const showWarnings = box("build-warnings", "status", "#7a5200");
  const showError = box("build-error", "alert", "#8b1a1a");

  if ("noPage" in document.body.dataset && !["/", "/index.html"].includes(location.pathname)) {
    const link = Object.assign(document.createElement("a"), { href: "/", textContent: words.front });
    document.body.append(words.noPage, link);
  }
  for (;;) {
    const state = await fetch(address).then((reply) => reply.json()).catch(() => null);
    if (state && state.built !== built) return location.reload();
    showDoing(state?.doing ? words.building + state.doing : "");
    showWarnings(state?.warnings ?? "");
    showError(state ? state.error : words.gone);
    await new Promise((wake) => setTimeout(wake, state ? 100 : 2000));
  }
}
