const TOAST_MILLISECONDS = 1500;
const toast = document.getElementById("toast");
let toastTimer;

for (const slider of document.querySelectorAll(".compare input")) {
  slider.addEventListener("input", () => {
    slider.parentElement.style.setProperty("--at", `${slider.value}%`);
  });
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const code = button.dataset.copy;
    try {
      await navigator.clipboard.writeText(code);
      toast.textContent = `Copied ${code}`;
    } catch {
      prompt("Copy this colour:", code); // a page served over plain HTTP has no clipboard
    }
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (toast.textContent = ""), TOAST_MILLISECONDS);
  });
}

for (const card of document.querySelectorAll(".card:has(.where)")) {
  const veil = card.closest("section").querySelector(".veil");
  for (const name of ["pointerenter", "focusin"]) {
    card.addEventListener(name, () => (veil.src = card.querySelector(".where").src));
  }
  for (const name of ["pointerleave", "focusout"]) {
    card.addEventListener(name, () => veil.removeAttribute("src"));
  }
}
