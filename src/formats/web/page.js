// Clicking a function in a tree finds it in that event's flame graph.
document.addEventListener("click", event => {
  const name = event.target.closest("button.name");
  if (!name) return;
  const input = name.closest("article").querySelector(".flame input");
  input.value = "=" + name.textContent;
  input.dispatchEvent(new Event("input"));
  input.scrollIntoView({block: "center"});
});
