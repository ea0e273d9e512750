(async () => {
  const [bar, stage] = ["progress", "[role=status]"].map(each => document.querySelector(each));
  while (true) {
    try {
      const run = await call(`/runs/${bar.dataset.run}`, {method: "GET", headers: {Prefer: "wait=1"}});
      if (run.finished_at) return location.reload();
      bar.value = run.progress.fraction;
      const words = run.progress.stage.replace(/./, first => first.toUpperCase());
      if (stage.textContent != words) stage.textContent = words;
    } catch (error) {
      stage.textContent = error.message;
      await new Promise(resume => setTimeout(resume, 3000));
    }
  }
})();
