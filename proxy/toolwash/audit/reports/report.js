"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [search, rule, tool, failing, count] = ["search", "rule", "tool", "failing", "count"].map((id) =>
  document.getElementById(id),
);
const says = (element) => element.textContent.toLowerCase().includes(search.value.trim().toLowerCase());
const isChosen = ({ dataset }) =>
  (!rule.value || dataset.rule === rule.value) &&
  (!tool.value || dataset.tool === tool.value) &&
  (!failing.checked || dataset.fails);

function filter() {
  const findings = all(".finding");
  for (const finding of findings) finding.hidden = !(isChosen(finding) && says(finding));
  count.value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length}`;
  const isNarrowed = rule.value || tool.value || failing.checked;
  for (const conversation of all(".conversation")) {
    const turns = all(".turn", conversation);
    const isNamed = says(conversation.firstElementChild);
    for (const turn of turns) {
      turn.hidden = !((isNamed || says(turn)) && (!isNarrowed || all(".tag", turn).some(isChosen)));
    }
    conversation.hidden = turns.every((turn) => turn.hidden);
  }
}

document.getElementById("filters").addEventListener("input", filter);
document.getElementById("findings").addEventListener("click", ({ target }) => {
  const turn = target.hash && document.getElementById(target.hash.slice(1));
  if (turn) {
    const conversation = turn.closest(".conversation");
    for (const element of [conversation, ...all(".turn", conversation)]) element.hidden = false;
    conversation.open = true;
  }
});
filter();
