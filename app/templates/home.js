const form = document.querySelector("#upload");
const [picker, drop, news] = ["[type=file]", ".drop", "[role=status]"].map(each => form.querySelector(each));

onSubmit(form, async () => {
  const file = picker.files[0];
  const query = new URLSearchParams([["name", file.name.slice(-200)], ...[...new FormData(form)].filter(each => each[1])]);
  news.textContent = `Reading ${file.name}…`;
  try {
    return `/pages/datasets/${(await call(`/datasets?${query}`, {body: file})).id}`;
  } catch (error) {
    form.querySelector("details").open = true;
    throw error;
  } finally {
    news.textContent = "";
  }
});
picker.addEventListener("change", () => picker.files.length && form.requestSubmit());

// On the whole page, so that a near miss does not make the browser open the file.
for (const type of ["dragover", "dragleave", "drop"])
  addEventListener(type, event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    drop.classList.toggle("over", type == "dragover");
    if (type != "drop") return;
    picker.files = event.dataTransfer.files;
    form.requestSubmit();
  });
