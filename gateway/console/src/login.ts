import { h, show } from "./dom";
import { reasonOf } from "./format";
import { logIn, Refusal } from "./gateway/api";

function explain(error: unknown): string {
  if (error instanceof Refusal && error.status === 401) return "Wrong password.";
  if (error instanceof Refusal && error.status === 429) return "Too many wrong passwords. Wait two minutes.";
  return reasonOf(error);
}

/** Fills `place` with the log-in form, and resolves once a password has been accepted. */
export function askForPassword(place: HTMLElement): Promise<void> {
  const password = h("input", { id: "password", type: "password", autocomplete: "current-password", required: "" });
  const problem = h("p", { class: "bad", role: "alert" });
  const form = h(
    "form",
    { class: "panel login" },
    h("h2", {}, "This gateway needs a password"),
    h("label", { for: "password", class: "muted" }, "Password"),
    password,
    h("button", { class: "primary" }, "Log in"),
    problem,
  );
  place.replaceChildren(form);
  password.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      logIn(password.value).then(resolve, (error: unknown) => {
        show(problem, explain(error));
        password.select();
      });
    });
  });
}
