// Marks a problem as `quiz` does in a notebook.
for (const problem of document.querySelectorAll(".problem")) {
  const form = problem.querySelector("form");
  const [input, button] = form.elements;
  const [answer, tolerance, choices] = ["answer", "tolerance", "choices"].map((key) => Number(form.dataset[key]));
  const verdict = problem.querySelector(".verdict");
  const slips = [...problem.querySelectorAll(".slip")];

  function number(text) {
    const parts = text.toLowerCase().replaceAll("−", "-").trim().replace(form.dataset.item, "").split("/");
    if (parts.length > 2 || parts.some((part) => !part.trim())) return NaN;
    return Number(parts[0]) / Number(parts[1] ?? 1);
  }

  function say(words, kind = "") {
    verdict.textContent = words;
    verdict.className = `verdict ${kind}`;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const given = number(input.value);
    const near = (value) => Math.abs(given - value) <= tolerance;
    if (choices && !(Number.isInteger(given) && given >= 1 && given <= choices)) {
      say(`Give the number of one ${form.dataset.item}, from 1 to ${choices}.`);
    } else if (!Number.isFinite(given)) {
      say("Give one number, such as -0.25 or 2/3.");
    } else if (near(answer)) {
      say("Right.", "right");
      problem.querySelector(".working").open = true;
    } else {
      const slip = slips.find((each) => near(Number(each.dataset.value)));
      say(slip ? "Not yet. " : "Not yet. Try again, or compare your steps with the working.", "wrong");
      if (slip) verdict.append(...slip.firstElementChild.cloneNode(true).childNodes);
    }
  };
  input.disabled = button.disabled = false;
}
