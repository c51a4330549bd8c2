import { translated } from './translated';

interface Wording {
  name: string;
  /** Absent for those with a form of their own. */
  approve?: string;
}

/** By an approval's code, or else its kind. One that is not listed gets `other`. */
const wordings: Partial<Record<string, Wording>> = {
  skill: { name: 'Skill', approve: 'Allow the skill' },
  scope: { name: 'Scope', approve: 'Widen the scope' },
  budget: { name: 'Budget', approve: 'Raise the budget' },
  blocker: { name: 'Blocker', approve: 'Try again' },
  fails_on_base: { name: 'Blocker', approve: 'Have it mended' },
  unowned_failure: { name: 'Blocker', approve: 'Send it back' },
  question: { name: 'Question' },
  plan: { name: 'Plan' },
  not_accepted: { name: 'Not accepted' },
};

export const words = translated(
  {
    title: 'Inbox',
    empty: 'Nothing waits for you',
    emptyHelp:
      'Plans and questions come here, and so does an agent that needs more scope, a skill or budget, or is stuck.',
    notify: 'Notify me',
    wordings,
    other: { name: 'Request', approve: 'Approve' },
    deny: 'Deny',
    approved: (id: string) => `Approved ${id}`,
    denied: (id: string) => `Denied ${id}`,
    risk: 'Risk',
    paths: 'Paths to allow',
    noPaths: 'Choose at least one path, or deny the request.',
    wholeRun: "Let the run's other tasks use it too",
    worker: 'Worker to send back',
    chooseWorker: 'Choose a Worker',
    newCost: 'New limit in USD',
    newTokens: 'New limit in tokens',
    newTime: 'New time limit',
    notNumber: (text: string) => `"${text}" is not a number above zero.`,
    note: 'Note for the agent',
    notePlaceholder: 'Add a note for the agent (optional)',
  },
  {
    title: '收件箱',
    empty: '没有待处理的事项',
    emptyHelp: '当智能体提出计划或问题、申请更大的范围或技能、遇到阻碍或达到预算时，请求会出现在这里。',
    notify: '通知我',
    wordings: {
      skill: { name: '技能', approve: '允许使用' },
      scope: { name: '范围', approve: '扩大范围' },
      budget: { name: '预算', approve: '提高预算' },
      blocker: { name: '阻碍', approve: '再试一次' },
      fails_on_base: { name: '阻碍', approve: '安排修复' },
      unowned_failure: { name: '阻碍', approve: '退回返工' },
      question: { name: '提问' },
      plan: { name: '计划' },
      not_accepted: { name: '未通过验收' },
    },
    other: { name: '请求', approve: '批准' },
    deny: '拒绝',
    approved: (id) => `已批准 ${id}`,
    denied: (id) => `已拒绝 ${id}`,
    risk: '风险',
    paths: '允许的路径',
    noPaths: '请至少选择一个路径，或拒绝此请求。',
    wholeRun: '也允许此运行的其他任务使用',
    worker: '退回给哪个执行者',
    chooseWorker: '选择执行者',
    newCost: '新的费用上限（美元）',
    newTokens: '新的 token 上限',
    newTime: '新的时间上限',
    notNumber: (text) => `“${text}”不是大于零的数字。`,
    note: '给智能体的留言',
    notePlaceholder: '给智能体留言（可选）',
  },
);
