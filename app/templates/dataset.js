const form = document.querySelector("#train");
const uploaded = new WeakMap();

onSubmit(form, async () => {
  const {target, family, title, test, more} = form.elements;
  const rest = await new Response(more.value.trim() || "{}").json().catch(() => null);
  if (rest?.constructor != Object) throw new Error(`More of the spec must be a JSON object, such as ${more.placeholder}.`);
  const spec = {dataset: form.dataset.dataset, target: JSON.parse(target.value), ...rest};
  spec.model = {family: family.value, ...rest.model};
  if (title.value) spec.name = title.value;
  for (const file of test.files) {
    const options = Object.entries(JSON.parse(form.dataset.options)).filter(([name, value]) => value != null && name != "types");
    const path = `/datasets?${new URLSearchParams([["name", file.name.slice(-200)], ...options])}`;
    if (!uploaded.has(file)) uploaded.set(file, (await call(path, {body: file})).id);
    spec.test_dataset = uploaded.get(file);
  }
  return `/pages/runs/${(await call("/runs", {body: JSON.stringify(spec)})).id}`;
});
