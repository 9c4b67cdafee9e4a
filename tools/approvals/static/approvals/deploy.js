document.getElementById("add-step").addEventListener("click", () => {
  const total = document.getElementById("id_steps-TOTAL_FORMS");
  const row = document.getElementById("blank-step").innerHTML.replaceAll("__prefix__", total.value++);
  document.getElementById("steps").insertAdjacentHTML("beforeend", row);
});
