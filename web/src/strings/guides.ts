import { translated } from './translated';

export const words = translated(
  {
    missing: 'Sign in with your link',
    missingHelp: 'Run this in your repository, and open the link that it prints.',
    refused: 'This sign-in is not valid here',
    refusedHelp:
      'The link may be incomplete, or belong to another repository. Run this in your repository, and open the link that it prints.',
    paste: 'Or paste the link here',
    signIn: 'Sign in',

    welcome: 'Welcome',
    title: 'Start your first run',
    help: 'Say what you want done, and approve the plan. agentd watches what the agents really do.',
    steps: [
      { title: 'Plan', help: 'Each task has an objective and a scope, and gets a worktree of its own.' },
      { title: 'Watch', help: 'agentd audits every change with git, and runs your checks itself.' },
      { title: 'Land', help: 'Read the diff. Your branch is untouched until you land the run.' },
    ],
    create: 'Write the tasks yourself',
    chat: 'Start a chat',
    terminal: 'Or from a terminal',
    say: 'Say what you want done',
    write: 'Or save a task as run.yaml',
    start: 'Start it in your repository, and it appears here',
    demo: 'No agent installed yet? Try scripted ones in a scratch project',
  },
  {
    missing: '使用链接登录',
    missingHelp: '在你的仓库中运行以下命令，然后打开它输出的链接。',
    refused: '此登录在这里无效',
    refusedHelp: '链接可能不完整，或属于另一个仓库。在你的仓库中运行以下命令，然后打开它输出的链接。',
    paste: '或在此粘贴链接',
    signIn: '登录',

    welcome: '欢迎',
    title: '开始第一次运行',
    help: '说出你想完成的事并批准计划，agentd 会核实智能体实际做了什么。',
    steps: [
      { title: '规划', help: '每个任务都有目标和范围，并在独立的工作树中进行。' },
      { title: '观察', help: 'agentd 用 git 审计每一处改动，并亲自运行你的检查。' },
      { title: '合入', help: '阅读差异。在你合入之前，你的分支不会有任何改动。' },
    ],
    create: '自己编写任务',
    chat: '开始对话',
    terminal: '或在终端中开始',
    say: '说出你想完成的事',
    write: '或把任务保存为 run.yaml',
    start: '在仓库中启动，它就会出现在这里',
    demo: '还没有安装智能体？在临时项目中试试脚本演示',
  },
);
