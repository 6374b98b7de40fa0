// Formgrader reads 1,5 as 15, cuts a score down to the maximum, and ignores a failed save.
// This runs before it builds its score boxes, and mends all three.
(() => {
  const unsaved = new Set();

  function report(box, problem) {
    const id = `${box.id}-problem`;
    document.getElementById(id)?.remove();
    box.setAttribute("aria-invalid", Boolean(problem));
    unsaved[problem ? "add" : "delete"](box);
    if (!problem) return;
    const note = Object.assign(document.createElement("div"), { id, role: "alert" });
    note.className = "alert alert-danger";
    note.style.cssText = "clear: both; margin: .5em 0 0; padding: .5em";
    note.textContent = `Not saved: ${problem}`;
    box.closest(".panel-heading, .panel-footer").append(note);
  }

  function save(view, box, values) {
    view.model.save(values, {
      wait: true,
      timeout: 20000,
      success: () => report(box, null),
      error: () => {
        view.$glyph.stop(true).hide();
        report(box, "the server did not take it. Start Formgrader again, and type this once more.");
      },
    });
  }

  function numberIn(box, most) {
    const text = box.value.normalize("NFKC").trim().replace(",", ".");
    if (text === "") return null;
    if (/^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= most) return Number(text);
    const range = most < Infinity ? `from 0 to ${most}` : "of 0 or more";
    report(box, `"${box.value}" is not a number ${range}.`);
  }

  const initialize = GradeUI.prototype.initialize;
  Object.assign(GradeUI.prototype, {
    initialize() {
      this.$el.find("input").attr({ type: "text", inputmode: "decimal" });
      initialize.call(this);
    },
    save() {
      const manual_score = numberIn(this.$score[0], this.model.get("max_score"));
      const extra_credit = numberIn(this.$extra_credit[0], Infinity);
      if (manual_score === undefined || extra_credit === undefined) return;
      report(this.$extra_credit[0], null);
      save(this, this.$score[0], { manual_score, extra_credit });
    },
    assignFullCredit() {
      this.$score.val(this.model.get("max_score")).trigger("change").select().focus();
    },
    assignNoCredit() {
      this.$extra_credit.val(0);
      this.$score.val(0).trigger("change").select().focus();
    },
  });
  CommentUI.prototype.save = function () {
    save(this, this.$comment[0], { manual_comment: this.$comment.val() });
  };
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
})();
