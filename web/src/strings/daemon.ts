// The daemon speaks English. Its commonest sentences are put into Chinese here, and any other stays as it is.
import type { Role } from '../api/types';
import { language } from '../state/preferences';
import { common } from './common';

const role = String.raw`(Explorer|Worker|Reviewer|Verifier|Router|Planner|Researcher)s?`;

/** A pattern for a whole sentence or clause, and its translation. */
const sentences = [
  [`the run has no ${role}`, '此运行没有$1'],
  [`(\\d+) of (\\d+) ${role} complete`, '$2 个$3中已完成 $1 个'],
  [`(\\d+) of (\\d+) ${role} did not complete`, '$2 个$3中有 $1 个未能完成'],
  [`the tree changed after the verdict of (\\d+) ${role}`, '$1 个$2给出结论后文件又有改动'],
  ['(\\d+) P0 or P1 findings? open: (.*)', '$1 个 P0 或 P1 问题未解决：$2'],
  ['(\\d+) checks? not yet run on the present tree', '$1 项检查尚未在当前文件上运行'],
  ['(\\d+) checks? passed on the present tree', '$1 项检查已在当前文件上通过'],
  ['(\\d+) checks? running', '$1 项检查正在运行'],
  ['(`.*`) exited with (\\d+)', '$1 的退出码为 $2'],
  ['the run has no verify command and no Verifier', '此运行没有验证命令，也没有验证者'],
  ['the checkout has not been audited yet', '工作目录尚未审计'],
  ['the files changed after the last audit', '上次审计后文件又有改动'],
  [
    'the last attempt of (\\d+) tasks? broke the audit and was not merged',
    '$1 个任务的最后一次尝试未通过审计，未被合并',
  ],
  ['(\\d+) tasks? broke the audit and will try again', '$1 个任务未通过审计，将会重试'],
  ['there is nothing to audit yet', '还没有可审计的内容'],
  ['each attempt is audited as it ends', '每次尝试结束时都会审计'],
  ['nothing was changed', '没有任何改动'],
  ["every merged change is within its card's scope", '所有已合并的改动都在任务范围内'],
  ['the run has no tasks', '此运行没有任务'],
  ['no plan has been approved yet', '还没有批准任何计划'],
  ['(\\d+) of (\\d+) deliverables? accepted', '$2 项成果中已验收 $1 项'],
  [`the ${role} has (\\d+) questions?`, '$1有 $2 个问题'],
  [`the ${role} found nothing to change`, '$1认为无需改动'],
  ['a plan of (\\d+) tasks? waits for your approval', '包含 $1 个任务的计划等待你批准'],
  ['a change to agentd waits for your approval', '对 agentd 的更改等待你批准'],
  ['planning again with your feedback', '正根据你的反馈重新规划'],
  ['returned by the Leader, round (\\d+)', '被负责人退回（第 $1 轮）'],
  ['accepted by the owner', '由你接受'],
  ['it gave no verdict', '它没有给出结论'],
  ['waiting for the final answer', '等待最终回答'],
  ['Answer or plan the request', '回答或规划请求'],
  ['Route the request', '分派请求'],
  ['Write the final answer', '撰写最终回答'],
  ['Plan the research', '规划调研'],
  ['Assess the evidence after round (\\d+)', '评估第 $1 轮之后的证据'],
  ['Write the report', '撰写报告'],
  ['the report has not been begun', '报告尚未开始撰写'],
  ['the citation check not yet run on the present tree', '引用核查尚未在当前文件上运行'],
  ['the citation check passed on the present tree', '引用核查已在当前文件上通过'],
  ['Review: (.*)', '验收：$1'],
  ['the plan was denied', '计划已被拒绝'],
  ['held by (.*)', '受阻于：$1'],
  ['waiting for (.*)', '等待：$1'],
  ['the other five gates pass', '其余五个关卡均已通过'],
  ['the other gates pass, but the result is not verified', '其余关卡已通过，但结果未经验证'],
  ['(\\S+) asks for the skill (.*)', '$1 申请使用技能 $2'],
  ['(\\S+) asks for the paths (.*)', '$1 申请修改 $2'],
  ['the run has reached its budget of (.*) \\(spent: (.*)\\)', '运行已达到 $1 的预算（已用 $2）'],
  ['approve to go on up to (.*)', '批准后可继续到 $1'],
  ['(\\S+) waits for its dependencies: (.*)', '$1 正在等待依赖：$2'],
  ['depends on (\\S+), which is blocked', '依赖的 $1 受阻'],
  ['depends on (\\S+), which failed', '依赖的 $1 已失败'],
].map(([pattern = '', chinese = '']) => ({ pattern: new RegExp(`^${pattern}$`), chinese }));

function clauseInChinese(clause: string) {
  const sentence = sentences.find(({ pattern }) => pattern.test(clause));
  if (!sentence) return clause;
  const text = clause.replace(sentence.pattern, sentence.chinese);
  const namesRole = sentence.pattern.source.includes(role);
  return namesRole ? text.replace(new RegExp(role), (name) => common.role[name as Role]) : text;
}

export function inOwnLanguage(message: string) {
  return language.value === 'zh' ? message.split('; ').map(clauseInChinese).join('; ') : message;
}
