// Calls the API, and throws its problem's words.
async function call(path, request = {}) {
  const reply = await fetch(path, {method: "POST", ...request}).catch(() => {
    throw new Error("The service cannot be reached. Try again.");
  });
  const answer = await reply.json().catch(() => ({detail: `The service answered ${reply.status}.`}));
  if (!reply.ok) throw new Error(answer.detail);
  return answer;
}

// Does a form's work, one go at a time, and goes to the page that it names. What went wrong is shown in the form.
function onSubmit(form, work) {
  form.addEventListener("submit", async event => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const alert = form.querySelector("[role=alert]");
    [form.ariaBusy, alert.textContent] = ["true", ""];
    try {
      location.assign(await work());
    } catch (error) {
      alert.textContent = error.message;
    }
    form.ariaBusy = null;
  });
}

// These post to a call that answers with a run.
for (const form of document.querySelectorAll("form[data-post]"))
  onSubmit(form, async () => `/pages/runs/${(await call(form.dataset.post, {body: form.dataset.body})).id}`);
